"""GPX writer: exports lines as tracks, and points as a route, for mobile map apps."""

import io
from xml.etree import ElementTree

import geopandas
import pandas as pd
import shapely

from streetsafe.reports.xml_text import sanitise_xml_text


def encode_gpx(shapes: pd.Series, names: pd.Series) -> bytes:
    """Return a GPX 1.1 file with one track per distinct value of `names`. Touching `shapes` (WGS 84) are merged."""
    name_codes, track_names = pd.factorize(names, sort=True)
    order = name_codes.argsort(kind="stable")
    merged_lines = shapely.line_merge(shapely.multilinestrings(shapes.to_numpy()[order], indices=name_codes[order]))
    lines, track_indices = shapely.get_parts(merged_lines, return_index=True)
    tracks = geopandas.GeoDataFrame(
        {"name": list(map(sanitise_xml_text, track_names))},
        geometry=shapely.multilinestrings(
            shapely.transform(lines, lambda degrees: degrees.round(6)), indices=track_indices
        ),
        crs=4326,
    )
    content = io.BytesIO()
    tracks.to_file(content, driver="GPX", layer="tracks", CREATOR="Streetsafe")
    return content.getvalue()


def encode_gpx_route(locations: pd.DataFrame, names: pd.Series, route_name: str) -> bytes:
    """Return a GPX 1.1 file with `locations` (`lat`, `lon`) as named waypoints, and as one route in that order.

    Many phone apps show only one of the two, and GDAL writes only one per call.
    """

    def add_points(parent: ElementTree.Element, tag: str) -> None:
        for lat, lon, name in zip(locations["lat"], locations["lon"], names, strict=True):
            point = ElementTree.SubElement(parent, tag, lat=f"{lat:.6f}", lon=f"{lon:.6f}")
            ElementTree.SubElement(point, "name").text = sanitise_xml_text(name)

    root = ElementTree.Element("gpx", version="1.1", creator="Streetsafe", xmlns="http://www.topografix.com/GPX/1/1")
    add_points(root, "wpt")
    route = ElementTree.SubElement(root, "rte")
    ElementTree.SubElement(route, "name").text = sanitise_xml_text(route_name)
    add_points(route, "rtept")
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
