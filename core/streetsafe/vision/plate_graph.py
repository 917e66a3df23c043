"""Rewrites HyperLPR's ONNX graph for dynamic input sizes. Its square input would be nearly half padding."""

from pathlib import Path

import numpy as np

from streetsafe import settings

SOURCE_GRAPH_PATH = settings.PRIVACY_DIRECTORY / "y5fu_640x_sim.onnx"
HEAD_OUTPUTS = {8: "948", 16: "1061", 32: "1174"}
"""Output names of the last convolutions, keyed by stride. The later nodes only decode boxes."""


def write_graph(output_path: Path) -> None:
    """Write the graph to `output_path`, with input sizes of any multiple of 32 and `HEAD_OUTPUTS` as outputs."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(SOURCE_GRAPH_PATH)
    graph = model.graph
    constants = {constant.name: constant for constant in graph.initializer}
    producer_by_output = {node.output[0]: node for node in graph.node}
    for node in graph.node:
        # A channel shuffle is a reshape, a transpose and a reshape. Only these nodes hard-code the image size.
        if node.op_type == "Reshape" and producer_by_output[node.input[0]].op_type == "Transpose":
            split = producer_by_output[producer_by_output[node.input[0]].input[0]]
            _, group_count, group_size, *_ = numpy_helper.to_array(constants[split.input[1]])
            order = np.arange(group_count * group_size).reshape(group_count, group_size).T.ravel()
            graph.initializer.append(numpy_helper.from_array(order, f"order_{node.output[0]}"))
            node.CopyFrom(helper.make_node("Gather", [split.input[0], graph.initializer[-1].name], node.output, axis=1))
    del graph.value_info[:]
    graph.value_info.extend(
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in HEAD_OUTPUTS.values()
    )
    graph.input[0].CopyFrom(helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, [1, 3, "height", "width"]))
    onnx.save(onnx.utils.Extractor(model).extract_model(["input"], list(HEAD_OUTPUTS.values())), output_path)
