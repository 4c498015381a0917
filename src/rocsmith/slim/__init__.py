"""Cutting a folder, a wheel or an image down to the code and data of some targets."""
