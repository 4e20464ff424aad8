"""The one decoder, for stored and query pictures alike, and the encoders for what is shown."""

from .header import Header, probe
from .reading import decode
from .writing import encode_jpeg, encode_png

__all__ = ["Header", "decode", "encode_jpeg", "encode_png", "probe"]
