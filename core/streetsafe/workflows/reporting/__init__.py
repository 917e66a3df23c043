"""Reporting workflows: layer exports, the report and the shared map."""
