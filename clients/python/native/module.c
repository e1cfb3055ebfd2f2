/* module.c: tracespool._native, whose functions _native.pyi describes. It keeps to the stable ABI,
 * so one build serves every Python from 3.10. */
#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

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
  unsigned long long number = 0;
  int wants_varints = 0;
  if (!PyArg_ParseTuple(arguments, "O&Kp", to_span, &message, &number, &wants_varints)) return NULL;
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
  if (!PyArg_ParseTuple(arguments, "O&H", to_span, &batch, &width)) return NULL;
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

/* The list owns the buffer, whose bytes are not set. Python aligns them to 8, as Arrow needs. */
static void *append_buffer(PyObject *list, size_t size) {
  PyObject *buffer = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  return append(list, buffer) ? PyBytes_AsString(buffer) : NULL;
}

static bool give_buffers(const lane_table *table, size_t index, PyObject *buffers) {
  lane *to = &table->lanes[index];
  if (to->cell_count < table->row_count) {
    to->validity = append_buffer(buffers, lane_validity_size(table));
    if (!to->validity) return false;
  } else if (PyList_Append(buffers, Py_None) < 0) {
    return false;
  }
  to->words = append_buffer(buffers, lane_word_count(table, index) * sizeof *to->words);
  if (!to->words || lane_type(index) < CELL_TEXT) return to->words != NULL;
  to->data = append_buffer(buffers, to->data_size);
  return to->data != NULL;
}

static PyObject *allocate_lanes(const lane_table *table) {
  PyObject *lanes = PyList_New(0);
  for (size_t i = 0; lanes && i < table->width * LANES_PER_COLUMN; i++) {
    if (!table->lanes[i].cell_count) continue;
    PyObject *buffers = PyList_New(0);
    if (!buffers || !give_buffers(table, i, buffers) ||
        !append(lanes, Py_BuildValue("ninO", (Py_ssize_t)(i / LANES_PER_COLUMN), (int)lane_type(i),
                                     (Py_ssize_t)table->lanes[i].cell_count, buffers)))
      Py_CLEAR(lanes);
    Py_XDECREF(buffers);
  }
  return lanes;
}

static PyObject *decode_lanes(lane_table *table) {
  PyThreadState *thread = PyEval_SaveThread();
  bool is_sound = lanes_measure(table);
  PyEval_RestoreThread(thread);
  if (!is_sound) return fail_malformed();

  PyObject *lanes = allocate_lanes(table);
  if (!lanes) return NULL;
  thread = PyEval_SaveThread();
  is_sound = lanes_fill(table);
  PyEval_RestoreThread(thread);
  if (is_sound) return Py_BuildValue("nN", (Py_ssize_t)table->row_count, lanes);
  Py_DECREF(lanes);
  return fail_malformed();
}

static PyObject *read_lanes(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *batches = NULL;
  unsigned short width = 0;
  if (!PyArg_ParseTuple(arguments, "O!H", &PyTuple_Type, &batches, &width)) return NULL;
  size_t count = (size_t)PyTuple_Size(batches);
  wire_span *spans = PyMem_Calloc(count, sizeof *spans);
  lane *lanes = PyMem_Calloc((size_t)width * LANES_PER_COLUMN, sizeof *lanes);
  bool is_ready = spans && lanes;
  if (!is_ready) PyErr_NoMemory();
  for (size_t i = 0; is_ready && i < count; i++)
    is_ready = to_span(PyTuple_GetItem(batches, (Py_ssize_t)i), &spans[i]);
  PyObject *result = is_ready ? decode_lanes(&(lane_table){spans, count, width, 0, lanes}) : NULL;
  PyMem_Free(lanes);
  PyMem_Free(spans);
  return result;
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
