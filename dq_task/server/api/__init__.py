"""Our own API, under /api. Each module with a `router` adds its routes."""
