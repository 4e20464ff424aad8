"""How well the product ranks labelled sets, beside plain DINOv2."""
