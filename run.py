"""Start the app with `python run.py`, or run the tests with `python run.py test`. See docs/install.md.

The first run uses uv to install the required Python version and the dependencies. This file is valid Python 2, so that
it can report an unsupported version.
"""

import sys

if sys.version_info < (3, 8):
    sys.exit("This Python is too old for Streetsafe. Install a recent one from https://www.python.org/downloads/")

from launcher.start import main

sys.exit(main(sys.argv[1:]))
