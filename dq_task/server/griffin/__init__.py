"""Apache Griffin's service API, under /api/v1. Each module with a `router` adds its routes."""
