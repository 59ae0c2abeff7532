"""The app: a thin front. Each page collects choices, and shows what the library makes of them."""
