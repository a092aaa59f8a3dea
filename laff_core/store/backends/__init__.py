"""The two databases that can hold a workspace, and all that differs between them."""
