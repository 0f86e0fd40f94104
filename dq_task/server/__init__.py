"""`dq serve`. The three ways in (`api`, `dolphinscheduler`, `page`) call the same functions in the other folders."""
