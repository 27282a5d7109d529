"""One reader for each layout on disk."""

from zoo_data.corpora.affwild2 import AffWild2
from zoo_data.corpora.biovid import BioVid
from zoo_data.corpora.disfa import DISFA, DISFAPlus
from zoo_data.corpora.emotionet import EmotioNet
from zoo_data.corpora.feature_table import FeatureTable
from zoo_data.corpora.manifest import Manifest
from zoo_data.corpora.pemf import PEMF
from zoo_data.corpora.recola import RECOLA
from zoo_data.corpora.synthetic import SyntheticFaces
from zoo_data.corpora.unbc import UNBC

__all__ = [
    "DISFA",
    "PEMF",
    "RECOLA",
    "UNBC",
    "AffWild2",
    "BioVid",
    "DISFAPlus",
    "EmotioNet",
    "FeatureTable",
    "Manifest",
    "SyntheticFaces",
]
