"""The engine: segmented text in, scored and explained labels out. It knows no database."""
