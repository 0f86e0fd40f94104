"""Projects and workflows of quality nodes, as DolphinScheduler has them."""
