"""Plans, work and safety from an Ascend C operator's own C++."""
