"""File writers for reports and exports: Word, HTML, Excel, GeoPackage, GeoJSON, CSV and GPX."""
