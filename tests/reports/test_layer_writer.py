import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
import shapely

from streetsafe.reports.layer_writer import write_layers

# RLIMIT_FSIZE simulates a full disk. It is process-wide, so the script runs in a subprocess.
DISK_FULL_SCRIPT = """
import resource, sys
from pathlib import Path
import numpy as np, pandas as pd, shapely
from streetsafe.reports.layer_writer import write_layers

folder = Path(sys.argv[1])
layers = {"photos": pd.DataFrame({"score": np.linspace(0, 1, 300), "shape": shapely.points(range(300), 0)})}
for suffix in (".geojson", ".gpkg", ".csv"):
    whole = folder / f"whole{suffix}"
    write_layers(layers, whole, "")
    size = whole.stat().st_size
    for room in range(size - 1, max(0, size - 50_000), -4096):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            write_layers(layers, folder / f"{room}{suffix}", "")
            print("unnoticed")
        except OSError:
            print("refused")
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_export_raises_when_disk_fills_near_end(tmp_path):
    process = subprocess.run([sys.executable, "-c", DISK_FULL_SCRIPT, tmp_path], capture_output=True, text=True)
    assert set(process.stdout.split()) == {"refused"}, process.stderr
    assert process.returncode == 0


def test_geopackage_style_is_found_by_qgis_query(tmp_path):
    write_layers({"photos": pd.DataFrame({"score": [0.5], "shape": [shapely.Point(0, 0)]})}, tmp_path / "a.gpkg", "")
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as connection:
        styles = connection.execute(
            "SELECT styleQML FROM layer_styles WHERE f_table_schema = '' AND f_table_name = 'photos' "
            "AND f_geometry_column = 'geom' ORDER BY CASE WHEN useAsDefault THEN 1 ELSE 2 END, update_time DESC"
        ).fetchall()
        column_types = {row[1]: row[2] for row in connection.execute("PRAGMA table_info(layer_styles)")}
    assert "<qgis" in styles[0][0]
    assert column_types["update_time"] == "DATETIME"
