# Aligned, so that the same loop takes the same time wherever an edit moves it.
bench: bench.cpp radix_sort.h
	$(CXX) -O2 -falign-functions=64 -falign-loops=64 -o $@ bench.cpp
