"""The one decoder, for stored and query pictures alike, and the encoders for what is shown."""

from .budget import hold_file
from .guard import decode, probe
from .header import Header
from .writing import encode_jpeg, encode_png

__all__ = ["Header", "decode", "encode_jpeg", "encode_png", "hold_file", "probe"]
