"""Report sections. Each is a function from `ReportContext` to `ReportSection`, listed in `SECTION_BUILDERS`."""
