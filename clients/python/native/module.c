/* module.c: tracespool._native, whose functions _native.pyi describes. It keeps to the stable ABI,
 * so one build serves every Python from 3.10. */
#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "lanes.h"

static PyObject *fail_malformed(void) {
  PyErr_SetString(PyExc_ValueError, "a message from the daemon is malformed");
  return NULL;
}

/* A converter for "O&". Only bytes will do, since they cannot change while the GIL is released. */
static int to_span(PyObject *bytes, void *out) {
  char *data = NULL;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) < 0) return 0;
  *(wire_span *)out = (wire_span){(const uint8_t *)data, (const uint8_t *)data + size};
  return 1;
}

/* Narrows a message to its one field of that number, or to nothing. */
static bool enter_field(wire_span *message, uint64_t number) {
  wire_span rest = *message;
  bool is_found = false;
  message->at = message->end;
  for (wire_field field; wire_size(rest);) {
    if (!wire_take_field(&rest, &field) || (field.number == number && is_found)) return false;
    if (field.number != number) continue;
    *message = field.bytes;
    is_found = true;
  }
  return true;
}

/* A converter from a reply to its batch, which is so never copied out of it. */
static int to_batch(PyObject *reply, void *out) {
  enum { QUERY_RESULT_FIELD = 203, BATCH_FIELD = 3 };
  if (!to_span(reply, out)) return 0;
  if (enter_field(out, QUERY_RESULT_FIELD) && enter_field(out, BATCH_FIELD)) return 1;
  fail_malformed();
  return 0;
}

static PyObject *bytes_of(wire_span span) {
  return PyBytes_FromStringAndSize((const char *)span.at, (Py_ssize_t)wire_size(span));
}

/* Takes the reference to `item`, which is NULL if making it failed. */
static bool append(PyObject *list, PyObject *item) {
  bool is_added = item && PyList_Append(list, item) == 0;
  Py_XDECREF(item);
  return is_added;
}

static PyObject *read_field(PyObject *module, PyObject *arguments) {
  (void)module;
  wire_span message;
  int wants_varints = 0;
  unsigned path[3] = {0};
  if (!PyArg_ParseTuple(arguments, "O&pI|II", to_span, &message, &wants_varints, &path[0], &path[1],
                        &path[2]))
    return NULL;
  const size_t depth = (size_t)PyTuple_Size(arguments) - 2;
  for (size_t i = 0; i + 1 < depth; i++)
    if (!enter_field(&message, path[i])) return fail_malformed();
  const unsigned number = path[depth - 1];
  PyObject *values = PyList_New(0);
  while (values && wire_size(message)) {
    wire_field field;
    bool is_sound = wire_take_field(&message, &field);
    if (is_sound && field.number != number) continue;
    PyObject *value = NULL;
    if (!is_sound || field.is_varint != (bool)wants_varints)
      fail_malformed();
    else
      value = field.is_varint ? PyLong_FromUnsignedLongLong(field.varint) : bytes_of(field.bytes);
    if (!append(values, value)) Py_CLEAR(values);
  }
  return values;
}

static PyObject *take_cell(cell_reader *reader, cell_type type) {
  union {
    uint64_t bits;
    int64_t integer;
    double real;
  } number;
  wire_span bytes;
  switch (type) {
    case CELL_NULL: return Py_NewRef(Py_None);
    case CELL_INTEGER:
    case CELL_REAL:
      if (!cells_take_number(reader, type, &number.bits)) break;
      return type == CELL_REAL ? PyFloat_FromDouble(number.real)
                               : PyLong_FromLongLong(number.integer);
    case CELL_TEXT:
    case CELL_BLOB:
      if (!cells_take_bytes(reader, type, &bytes)) break;
      if (type == CELL_BLOB) return bytes_of(bytes);
      return PyUnicode_DecodeUTF8((const char *)bytes.at, (Py_ssize_t)wire_size(bytes),
                                  "surrogateescape");
  }
  return fail_malformed();
}

static PyObject *read_cells(PyObject *module, PyObject *arguments) {
  (void)module;
  wire_span batch;
  unsigned short width = 0;
  if (!PyArg_ParseTuple(arguments, "O&H", to_batch, &batch, &width)) return NULL;
  cell_reader reader;
  if (!cells_open(batch, width, &reader)) return fail_malformed();
  Py_ssize_t count = (Py_ssize_t)wire_size(reader.types);
  PyObject *cells = PyList_New(count);
  for (Py_ssize_t i = 0; cells && i < count; i++) {
    PyObject *cell = take_cell(&reader, reader.types.at[i]);
    if (!cell || PyList_SetItem(cells, i, cell) < 0) Py_CLEAR(cells);
  }
  if (!cells || cells_are_spent(&reader)) return cells;
  Py_DECREF(cells);
  return fail_malformed();
}

enum { GROWTH_STEP = 64 << 10, LARGE_BUFFER = 512 << 10 };

/* Each buffer's owner is a bytearray. */
typedef struct lane_reader {
  lane_table table;
  PyThreadState *thread; /* While the GIL is released. */
} lane_reader;

static bool reserve(lane_reader *reader, lane_buffer *buffer, size_t size) {
#ifdef __linux__
  /* Pages cost nothing until they are touched, and malloc gives a block this large a mapping of its
   * own, which it then grows without copying. */
  if (size > LARGE_BUFFER && size < 32 << 20) size = 32 << 20;
#endif
  PyEval_RestoreThread(reader->thread);
  if (!buffer->owner) buffer->owner = PyByteArray_FromStringAndSize(NULL, 0);
  bool has_grown = buffer->owner && PyByteArray_Resize(buffer->owner, (Py_ssize_t)size) == 0;
  if (has_grown) {
    buffer->bytes = (uint8_t *)PyByteArray_AsString(buffer->owner);
    buffer->reserved = size;
  }
  reader->thread = PyEval_SaveThread();
  return has_grown;
}

/* A large buffer's pages are asked for a step at a time, which is cheaper than a fault for each. */
static bool grow_buffer(lane_table *table, lane_buffer *buffer, size_t size) {
  size_t capacity = size + (size < GROWTH_STEP ? size : GROWTH_STEP);
  if (capacity > buffer->reserved && !reserve((lane_reader *)table, buffer, capacity + size / 2))
    return false;
#ifdef MADV_POPULATE_WRITE
  uint8_t *start = buffer->bytes + buffer->capacity;
  size_t skew = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
  if (buffer->reserved > LARGE_BUFFER)
    (void)madvise(start - skew, skew + capacity - buffer->capacity, MADV_POPULATE_WRITE);
#endif
  buffer->capacity = capacity;
  return true;
}

static bool append_batches(lane_reader *reader, PyObject *batches) {
  for (PyObject *batch = NULL; !PyErr_Occurred() && (batch = PyIter_Next(batches));) {
    wire_span span;
    if (to_batch(batch, &span)) {
      reader->thread = PyEval_SaveThread();
      bool is_added = lanes_append(&reader->table, span);
      PyEval_RestoreThread(reader->thread);
      if (!is_added && !PyErr_Occurred()) fail_malformed();
    }
    Py_DECREF(batch);
  }
  return !PyErr_Occurred();
}

static bool trim(const lane_buffer *buffer) {
  return !buffer->owner || PyByteArray_Resize(buffer->owner, (Py_ssize_t)buffer->size) == 0;
}

static PyObject *describe_lane(const lane *from, size_t index) {
  if (!trim(&from->validity) || !trim(&from->words) || !trim(&from->data)) return NULL;
  return Py_BuildValue(from->data.owner ? "nin[OOO]" : "nin[OO]",
                       (Py_ssize_t)(index / LANES_PER_COLUMN), (int)lane_type(index),
                       (Py_ssize_t)from->cell_count, from->validity.owner, from->words.owner,
                       from->data.owner);
}

static PyObject *read_lanes(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *given = NULL;
  unsigned short width = 0;
  if (!PyArg_ParseTuple(arguments, "OH", &given, &width)) return NULL;
  const size_t count = (size_t)width * LANES_PER_COLUMN;
  lane *lanes = PyMem_Calloc(count, sizeof *lanes);
  if (!lanes) return PyErr_NoMemory();
  lane_reader reader = {.table = {.width = width, .lanes = lanes, .grow = grow_buffer}};
  PyObject *batches = PyObject_GetIter(given);
  PyObject *found = batches && append_batches(&reader, batches) ? PyList_New(0) : NULL;
  for (size_t i = 0; i < count; i++) {
    if (found && lanes[i].cell_count && !append(found, describe_lane(&lanes[i], i)))
      Py_CLEAR(found);
    Py_DecRef(lanes[i].validity.owner);
    Py_DecRef(lanes[i].words.owner);
    Py_DecRef(lanes[i].data.owner);
  }
  Py_XDECREF(batches);
  PyMem_Free(lanes);
  return found ? Py_BuildValue("nN", (Py_ssize_t)reader.table.row_count, found) : NULL;
}

static PyMethodDef functions[] = {
    {"read_field", read_field, METH_VARARGS, NULL},
    {"read_cells", read_cells, METH_VARARGS, NULL},
    {"read_lanes", read_lanes, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tracespool._native",
                                   .m_methods = functions};
  return PyModuleDef_Init(&definition);
}
