"""Ingestion workflows: import photos, tables, GPX tracks and GIS layers, plan points and download images."""
