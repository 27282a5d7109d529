"""Read pain and hypomimia from face video."""
