"""Survey server load test: `python -m benchmarks.voters PHOTOS`.

It simulates 200 concurrent voters while a model trains, kills the server under load, and counts lost and duplicate
votes.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import numpy as np

from benchmarks.timing import use_temporary_home
from streetsafe.jobs import queue
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import registry, votes
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.ingestion.photo_import import import_photos
from tests.support.processes import run_server

VOTER_COUNT = 200
DURATION_SECONDS = 30
THINK_TIME_SECONDS = (1, 3)
"""The range of the delay between one voter's votes. It is shorter than that of real voters."""


def main(photo_directory: Path) -> None:
    acknowledged_ids: list[str] = []
    latencies: list[float] = []
    server_killed = Event()

    def simulate_voter(url: str) -> int:
        """Return 1 if the voter met an error before the kill."""
        try:
            with httpx.Client(
                base_url=url, verify=False
            ) as client:  # Plain HTTP: this only skips loading certificates.
                time.sleep(random.uniform(0, THINK_TIME_SECONDS[1]))
                token = client.post("/join", json={}).raise_for_status().json()["token"]
                pair = client.post("/answer", json={"token": token}).raise_for_status().json()
                for _ in range(2 * DURATION_SECONDS):
                    time.sleep(random.uniform(*THINK_TIME_SECONDS))
                    start = time.perf_counter()
                    answer = {"token": token, "offer": pair["offer"], "winner": "left"}
                    pair = client.post("/answer", json=answer).raise_for_status().json()
                    latencies.append(time.perf_counter() - start)
                    acknowledged_ids.append(answer["offer"])
        except httpx.HTTPError:
            return int(not server_killed.is_set())
        return 0

    with use_temporary_home():
        study = registry.open_study("Survey", create=True)
        import_photos(study, photo_directory)
        with run_server("survey", study.name) as (url, server), ThreadPoolExecutor(VOTER_COUNT) as pool:
            recipe = TrainingConfig(list(PAPER_VARIABLES), steps=5000)
            job = queue.start_job(registry.open_study("Place Pulse"), "train", recipe=recipe, name=None)
            errors = pool.map(simulate_voter, [url] * VOTER_COUNT)
            time.sleep(DURATION_SECONDS)
            server_killed.set()
            server.kill()
            print(f"Errors: {sum(errors)}. The training job was {job.get_status().state} at the end.")
            queue.cancel_job(job)
        stored_ids = votes.read_vote_table(study)["id"]
        median_ms, p95_ms = 1000 * np.quantile(latencies, [0.5, 0.95])
        print(f"{len(latencies):,} answers: median {median_ms:.0f} ms, 95% within {p95_ms:.0f} ms.")
        print(
            f"Acknowledged and lost: {len(set(acknowledged_ids) - set(stored_ids))}. "
            f"Stored twice: {stored_ids.duplicated().sum()}."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
