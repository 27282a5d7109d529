"""report.html and the results tables. They are made from runs' CSV, JSON and YAML files alone, without torch."""
