"""CPU time of this checkout relative to an earlier one: `python -m benchmarks.compare CHECKOUT [TASK ...]`.

Both run each task at the same time, so that they meet the same load. Each builds the same synthetic studies with its
own code and bundled model. The script needs Linux or macOS, and the network that `streetsafe get-model` downloads.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.votes import write_votes
from streetsafe.settings import get_home_directory
from tests.support.frames import FRAME_PATHS

CURRENT_CHECKOUT = Path(__file__).parents[1]
_STUDY_IMPORTS = """
from benchmarks.synthetic_study import create_synthetic_study
from benchmarks.handover import add_photo_files
"""
_STUDY_IMPORTS_0_6 = """
from benchmarks.city import city as create_synthetic_study
from benchmarks.handover import add_files as add_photo_files
"""
_CLI = ("-m", "streetsafe")
_DASHBOARD = (str(Path(__file__).with_name("dashboard_sessions.py")),)


@dataclass(frozen=True)
class BenchmarkTask:
    title: str
    setup_code: str
    """Python code that creates the study. It is not timed."""
    arguments: tuple[str, ...]
    """The Python interpreter's arguments. The working directory is next to the input files."""
    prints_cpu_seconds: bool = False
    """Whether the process times a part of its run, and prints the result."""


TASKS = {
    "votes": BenchmarkTask("`import` of 500,000 votes", "", (*_CLI, "import", "Votes", "../votes.csv")),
    "excel": BenchmarkTask(
        "`export` to .xlsx, 45,412 photos",
        "create_synthetic_study(45_412)",
        (*_CLI, "export", "City 45412", "--out", "export.xlsx"),
    ),
    "train": BenchmarkTask(
        "`train`, 522 labels", "create_synthetic_study(522)", (*_CLI, "train", "City 522", "--no-adopt")
    ),
    "evaluate": BenchmarkTask(
        "`evaluate` without the image networks, 522 labels",
        "create_synthetic_study(522)",
        (*_CLI, "evaluate", "City 522", "--image-models"),
    ),
    "share": BenchmarkTask(
        "`share`, 1,000 photos",
        "add_photo_files(create_synthetic_study(1000))",
        (*_CLI, "share", "City 1000", "--out", "map.html"),
    ),
    "start": BenchmarkTask(
        "Start to the Map page, 522 photos", "create_synthetic_study(522)", (*_DASHBOARD, "start", "City 522")
    ),
    "change": BenchmarkTask(
        "Setting a photo aside, then the Map page, 45,412 photos",
        "create_synthetic_study(45_412)",
        (*_DASHBOARD, "change", "City 45412"),
        prints_cpu_seconds=True,
    ),
    "uploads": BenchmarkTask(
        "Ten uploads of 12 megapixels",
        "create_synthetic_study(522)",
        (*_DASHBOARD, "uploads", "City 522", "../photo.jpg"),
        prints_cpu_seconds=True,
    ),
}


def run_python(checkout: Path, working_directory: Path, *arguments: str) -> tuple[float, str]:
    """Run Python on the code in `checkout`. Return its CPU seconds, children included, and its standard output."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(checkout / "core"), str(checkout)]),
        "STREETSAFE_HOME": str(working_directory / "home"),
        # Idle BLAS threads busy-wait, which would count as CPU time.
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", *arguments]
    with subprocess.Popen(command, cwd=working_directory, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read().decode()
        _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(wait_status), command)
    return usage.ru_utime + usage.ru_stime, output


def measure_task(task: BenchmarkTask, input_directory: Path, checkout: Path) -> float:
    """Return the CPU seconds that `checkout` takes for `task`, in a new home directory."""
    with TemporaryDirectory(dir=input_directory) as directory:
        working_directory = Path(directory)
        (working_directory / "home").mkdir()
        (working_directory / "home" / "networks").symlink_to(get_home_directory() / "networks")
        run = partial(run_python, checkout, working_directory)
        run("-m", "compileall", "-q", str(checkout / "core"))
        if task.setup_code:
            imports = _STUDY_IMPORTS_0_6 if (checkout / "benchmarks" / "city.py").exists() else _STUDY_IMPORTS
            run("-c", imports + task.setup_code)
        cpu_seconds, output = run(*task.arguments)
    return float(output.splitlines()[-1]) if task.prints_cpu_seconds else cpu_seconds


def main(earlier_checkout: Path, task_names: list[str]) -> None:
    with TemporaryDirectory() as directory, ThreadPoolExecutor(2) as pool:
        input_directory = Path(directory)
        if "votes" in task_names:
            write_votes(input_directory / "votes.csv", 500_000)
        Image.open(FRAME_PATHS[0]).resize((4000, 3000)).save(input_directory / "photo.jpg", quality=92)
        print("| Task | Earlier, CPU seconds | Current, CPU seconds | Ratio |\n|---|---|---|---|")
        for task in [TASKS[name] for name in task_names]:
            measure_checkout = partial(measure_task, task, input_directory)
            earlier, current = pool.map(measure_checkout, [earlier_checkout, CURRENT_CHECKOUT])
            print(f"| {task.title} | {earlier:.1f} | {current:.1f} | {current / earlier:.2f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(TASKS))
