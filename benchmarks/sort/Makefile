bench: bench.cpp sort.h
	$(CXX) -O2 -o $@ bench.cpp
