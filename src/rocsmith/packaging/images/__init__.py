"""Container images: their layers, their archive, and pushing them."""
