bench: bench.cpp
	$(CXX) -O2 -DNDEBUG -I. -o $@ $<
