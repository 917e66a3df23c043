import torch

from streetsafe.learning.optimiser import FusedAdam


def train_linear_weights(make_optimiser):
    torch.manual_seed(0)
    network = torch.nn.Linear(3, 2)
    optimiser = make_optimiser(network.parameters())
    for step in range(20):
        optimiser.param_groups[0]["lr"] = 0.1 / (1 + step)
        optimiser.zero_grad()
        network(torch.randn(8, 3)).square().mean().backward()
        optimiser.step()
    return network.weight


def test_adam_update_matches_pytorch():
    assert torch.equal(
        train_linear_weights(FusedAdam),
        train_linear_weights(lambda parameters: torch.optim.Adam(parameters, fused=True)),
    )
