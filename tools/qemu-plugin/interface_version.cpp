// QEMU reads this before it calls the plugin, and no one value suits every QEMU. So the plugin is linked once for each.
extern "C" {
__attribute__((visibility("default"))) int qemu_plugin_version = RVX_QEMU_INTERFACE;
}
