"""Launcher behind `run.py`: checks the platform, installs the dependencies and starts Streetsafe.

It runs before anything is installed, so it uses only the standard library of Python 3.8.
"""

from pathlib import Path

ROOT = Path(__file__).absolute().parents[1]
