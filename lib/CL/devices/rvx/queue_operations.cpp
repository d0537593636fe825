// PoCL's operations on queues and events.
#include "operations.h"
#include "queue.h"

#include <algorithm>

extern "C" void pocl_broadcast(cl_event event);

namespace rvx::umd {
namespace {

int init_queue(cl_device_id, cl_command_queue queue) {
  queue->data = new std::shared_ptr<Queue>(Queue::start(queue));
  return CL_SUCCESS;
}

int free_queue(cl_device_id, cl_command_queue queue) {
  const std::unique_ptr<std::shared_ptr<Queue>> holder(static_cast<std::shared_ptr<Queue> *>(queue->data));
  if (holder)
    (*holder)->stop();
  return CL_SUCCESS;
}

void submit(_cl_command_node *node, cl_command_queue queue) {
  POCL_UNLOCK_OBJ(node->sync.event.event);
  Queue::of(queue).submit(*node);
}

/// A map that failed has fetched nothing, so its unmap must write nothing back.
void forget_failed_map(const _cl_command_node &node) {
  if (node.type == CL_COMMAND_MAP_BUFFER || node.type == CL_COMMAND_MAP_IMAGE)
    node.command.map.mapping->map_flags = CL_MAP_READ;
}

void update_event(cl_device_id, cl_event event) {
  if (event->status < 0)
    forget_failed_map(*event->command);
  if (event->status != CL_COMPLETE || !event->profiling_available)
    return;
  // A launch's times are the device's own, kept within those that the host saw.
  if (const auto *command = static_cast<const Command *>(event->data); command->device_end_ns != 0) {
    event->time_start = std::clamp<cl_ulong>(command->device_start_ns, event->time_submit, event->time_end);
    event->time_end = std::clamp<cl_ulong>(command->device_end_ns, event->time_start, event->time_end);
  }
}

cl_int finalize_command_buffer(cl_device_id, cl_command_buffer_khr buffer) {
  if (buffer->num_queues == 1)
    Queue::of(buffer->queues[0]).window().prepare(buffer);
  return CL_SUCCESS;
}

void free_event_data(cl_event event) {
  if (auto *command = static_cast<Command *>(std::exchange(event->data, nullptr)))
    CommandPtr(std::move(command->event_reference)).reset();
}

} // namespace

void add_queue_operations(pocl_device_ops &ops) {
  ops.init_queue = guarded<init_queue>;
  ops.free_queue = free_queue;
  ops.submit = submit;
  ops.update_event = update_event;
  ops.free_event_data = free_event_data;
  ops.broadcast = pocl_broadcast; // for other drivers' commands that wait for ours
  ops.add_dependency = [](cl_event waiting, cl_event notifier) {
    Context::of(waiting->context).graph().add_wait(waiting, notifier);
  };
  ops.flush = [](cl_device_id, cl_command_queue queue) { Queue::of(queue).flush(); };
  ops.create_finalized_command_buffer = guarded<finalize_command_buffer>;
  ops.join = [](cl_device_id, cl_command_queue queue) { Queue::of(queue).finish(); };
  ops.wait_event = [](cl_device_id, cl_event event) { Queue::of(event->queue).wait_for(event); };
  ops.query_event = [](cl_event event) { Queue::of(event->queue).poll(); };
}

} // namespace rvx::umd
