"""Drawn faces with known action units, so that a recipe runs with no data and no download."""

from zoo_data.corpora.synthetic.corpus import SyntheticFaces

__all__ = ["SyntheticFaces"]
