"""The bare address: it leads to the page that the project needs next."""
