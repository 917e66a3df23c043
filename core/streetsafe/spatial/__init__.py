"""Geospatial computation: datums, projections, GIS and location table readers, sampling and score aggregation."""
