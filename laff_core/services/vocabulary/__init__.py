"""A project's labels: editing, finding and describing them."""
