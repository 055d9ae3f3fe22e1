bench: bench.cpp radix_sort.h
	$(CXX) -O2 -o $@ bench.cpp
