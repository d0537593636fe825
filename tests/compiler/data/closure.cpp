// A kernel as a C++ offloading layer makes one, beside host code that the device could not run.
extern "C" unsigned long strlen(const char *);
unsigned long get_global_id(unsigned);

unsigned long host_only(const char *text) { return strlen(text); }

struct Shape {
  virtual int corners() const = 0;
};
struct Triangle : Shape {
  int corners() const override { return 3; }
};

__attribute__((noinline)) static int count(const Shape &shape) { return shape.corners(); }

template <typename Closure>
void for_this_item(const Closure &closure) {
  closure(get_global_id(0));
}

extern "C" __attribute__((annotate("rvx.kernel"))) void scale(float *data, float factor, short shift) {
  for_this_item([=](unsigned long i) { data[i] = data[i] * factor + static_cast<float>(shift + count(Triangle())); });
}
