"""The local page of `headwise live`."""
