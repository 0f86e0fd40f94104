"""The pages. Each module with a `router` adds its routes."""
