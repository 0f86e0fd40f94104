"""DolphinScheduler's API. Each module with a `router` adds its routes."""
