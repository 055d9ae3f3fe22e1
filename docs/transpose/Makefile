bench: bench.cpp transpose.h
	$(CXX) -O2 -o $@ $<
