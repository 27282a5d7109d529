"""Detect, track and align one person's face."""

from zoo_data.faces.choice import check_face_choice
from zoo_data.faces.cropping import CROP_VERSION, CropSettings, FaceCrop, crop_footage, require_detector
from zoo_data.faces.flags import Flag

__all__ = ["CROP_VERSION", "CropSettings", "FaceCrop", "Flag", "check_face_choice", "crop_footage", "require_detector"]
