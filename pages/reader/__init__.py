"""The reader, which the Inspect and Review pages share. Its browser side is assets/reader."""
