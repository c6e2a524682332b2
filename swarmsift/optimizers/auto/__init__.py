"""The stages of the `auto` optimizer."""
