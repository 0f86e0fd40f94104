"""One module for each `type` of channel, with `send(message, channel)` and, if the service has any, its `RATES`.

`send` raises UndeliveredError. The keys that a type takes in dq.yaml are listed in `configuration.alerts`.
"""
