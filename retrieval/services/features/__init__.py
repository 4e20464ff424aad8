"""Computing pictures' features, and keeping them current."""
