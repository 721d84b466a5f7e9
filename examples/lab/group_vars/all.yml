---
profiling_users: ["%students"]
# The oldest GUI on the lab's laptops: it cannot open a newer release's reports.
profiling_nsys_gui_version: "2025.3"
