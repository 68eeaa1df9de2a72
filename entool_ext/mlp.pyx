"""Multilayer perceptrons: training in single precision, and evaluation in double.

A network's parameters are one vector. For each layer it holds an (inputs + 1, units) matrix, the biases in its last row.
"""

cimport cython
from libc.math cimport copysignf, expf, fabsf, logf, pow, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

import numpy as np

include "dispatch.pxi"

cdef extern from "mlp.h" nogil:
    ctypedef struct mlp_adam:
        float keep_mean, keep_square, gain, floor
    void product "ET_PICK(mlp_product)"(
        Py_ssize_t m, Py_ssize_t n, Py_ssize_t k, const float* a, Py_ssize_t a_row, Py_ssize_t a_column,
        const float* b, Py_ssize_t b_stride, float* c, Py_ssize_t c_stride)
    void transpose "ET_PICK(mlp_transpose)"(
        Py_ssize_t m, Py_ssize_t n, const float* a, Py_ssize_t a_stride, float* t, Py_ssize_t t_stride)
    void blend "ET_PICK(mlp_blend)"(Py_ssize_t n, float a, const float* x, float b, float* y)
    void multiply "ET_PICK(mlp_multiply)"(Py_ssize_t n, const float* x, float* y)
    void activate "ET_PICK(mlp_activate)"(int kind, Py_ssize_t n, const float* factors, float* units, float* slopes)
    void adam_step "ET_PICK(mlp_adam_step)"(Py_ssize_t n, mlp_adam adam, float* gradient, float* mean, float* square)
    void orthonormalize "ET_PICK(mlp_orthonormalize)"(Py_ssize_t n, float* rows, Py_ssize_t stride)
    void layer_of_row "ET_PICK(mlp_layer)"(
        int activation, Py_ssize_t n_in, Py_ssize_t n_out, const double* inputs, const double* weights, double* outputs)
    unsigned mlp_flush_subnormals()
    void mlp_restore_mode(unsigned mode)

ACTIVATIONS = ("silu", "relu", "tanh")
LOSSES = ("squared", "absolute", "huber", "hinge", "logistic", "poisson")

cdef enum:
    SQUARED, ABSOLUTE, HUBER, HINGE, LOGISTIC, POISSON

cdef enum:
    LINE = 16  # floats in a cache line
    NOISE_OFFSETS = 2048
    STEPS_BETWEEN_AXES = 20
    MOST_ROTATED = 130  # a rotation costs the square of this for each unit

cdef float KEEP_MEAN = 0.9, KEEP_SQUARE = 0.95, KEEP_COVARIANCE = 0.8, FLOOR = 1e-8

cdef struct Axes:  # the principal axes of one side of a layer
    Py_ssize_t size  # 0 if that side is not rotated
    float* covariance
    float* rows  # an axis in each row
    float* columns  # the same, transposed

cdef struct Layer:
    Py_ssize_t n_in, n_out  # n_in counts the constant 1 that the biases multiply
    Py_ssize_t start  # of its matrix among the parameters
    float* inputs  # (batch, padded(n_in))
    float* slopes  # (batch, n_out), of the activation
    float* deltas  # (batch, n_out), the loss's derivative by the units' sums
    float* gradient  # this and the next two are (n_in, n_out)
    float* mean
    float* square
    Axes left, right


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + LINE - 1) // LINE * LINE


cdef void rotate(Layer* layer, float* matrix, bint back, float* scratch) noexcept nogil:
    """M <- L M R' for the axes L and R, or back: M <- L' M R."""
    cdef Py_ssize_t m = layer.n_in, n = layer.n_out
    if layer.left.size:
        product(m, n, m, layer.left.columns if back else layer.left.rows, padded(m), 1, matrix, n, scratch, n)
    elif layer.right.size:
        memcpy(scratch, matrix, m * n * sizeof(float))
    if layer.right.size:
        product(m, n, n, scratch, n, 1, layer.right.rows if back else layer.right.columns, padded(n), matrix, n)
    elif layer.left.size:
        memcpy(matrix, scratch, m * n * sizeof(float))


cdef void follow(Axes* axes, const float* samples, Py_ssize_t count, Py_ssize_t stride, int iterations, float* scratch) noexcept nogil:
    """Blend the samples' covariance in, and move the axes towards its eigenvectors by orthogonal iteration."""
    cdef Py_ssize_t i, n = axes.size, wide = padded(n)
    cdef float trace = 1e-20
    if n == 0:
        return
    product(n, n, count, samples, 1, stride, samples, stride, scratch, wide)
    for i in range(n):
        trace += scratch[i * wide + i]
    for i in range(n):
        blend(n, (1 - KEEP_COVARIANCE) / trace, scratch + i * wide, KEEP_COVARIANCE, axes.covariance + i * wide)
    for _ in range(iterations):
        product(n, n, n, axes.rows, wide, 1, axes.covariance, wide, scratch, wide)
        for i in range(n):  # the shift keeps the axes apart where the covariance is singular
            blend(n, 1, scratch + i * wide, 1e-5, axes.rows + i * wide)
        orthonormalize(n, axes.rows, wide)
    transpose(n, n, axes.rows, wide, axes.columns, wide)


cdef float softmax_loss(Py_ssize_t n, const float* y, float* z) noexcept nogil:
    """The log loss of scores z, which are replaced by its derivative."""
    cdef Py_ssize_t j
    cdef float top = z[0], total = 0, loss = 0
    for j in range(n):
        top = z[j] if z[j] > top else top
    for j in range(n):
        loss += y[j] * (top - z[j])
        z[j] = expf(z[j] - top)
        total += z[j]
    for j in range(n):
        z[j] = z[j] / total - y[j]
    return loss + logf(total)


cdef inline float output_loss(int loss, float y, float* z, float eps, float threshold) noexcept nogil:
    """The loss of one output z, which is replaced by its derivative. The squared loss and the deviance are halved."""
    cdef float sign = 2 * y - 1, excess, inside, score
    if loss == POISSON:
        score = min(z[0], 20)  # its exp, squared, still fits single precision
        z[0] = expf(score) - y
        return z[0] + (y * (logf(y) - score) if y > 0 else 0)
    if loss == HINGE:
        excess = max(1 - sign * z[0], 0)
        z[0] = -sign * (excess > 0)
        return excess
    excess = max(fabsf(z[0] - y) - eps, 0)
    if loss == ABSOLUTE:
        z[0] = copysignf(excess > 0, z[0] - y)
        return excess
    inside = min(excess, threshold) if loss == HUBER else excess
    z[0] = copysignf(inside, z[0] - y)
    return inside * (excess - inside / 2)


cdef Py_ssize_t count_parameters(const int64_t[::1] sizes) except -1:
    cdef Py_ssize_t at, count = 0
    if not 2 <= sizes.shape[0] <= 1000:
        raise ValueError("A network has from 1 to 999 layers.")
    for at in range(sizes.shape[0]):
        if not 1 <= sizes[at] <= 1 << 26:
            raise ValueError(f"A layer cannot have {sizes[at]} units.")
        if at:
            count += (sizes[at - 1] + 1) * sizes[at]
    return count


def evaluate(const int64_t[::1] sizes, str activation, const double[::1] parameters, const double[:, ::1] X):
    """The (rows, outputs) of a network with these numbers of inputs, hidden units and outputs."""
    if count_parameters(sizes) != parameters.shape[0] or X.shape[1] != sizes[0]:
        raise ValueError("The parameters or the inputs do not fit the layers of this network.")
    cdef int kind = ACTIVATIONS.index(activation)
    cdef Py_ssize_t row, at, last = sizes.shape[0] - 1, widest = 0
    for at in range(1, last):
        widest = max(widest, sizes[at])
    result = np.empty((X.shape[0], sizes[last]))
    cdef double[:, ::1] outputs = result
    cdef double[::1] hidden = np.empty(2 * widest + 1)
    cdef const double* inputs
    cdef const double* weights
    cdef double* units
    with nogil:
        for row in range(X.shape[0]):
            inputs, weights = &X[row, 0], &parameters[0]
            for at in range(1, last + 1):
                units = &outputs[row, 0] if at == last else &hidden[at % 2 * widest]
                layer_of_row(-1 if at == last else kind, sizes[at - 1], sizes[at], inputs, weights, units)
                inputs, weights = units, weights + (sizes[at - 1] + 1) * sizes[at]
    return result


@cython.final
cdef class Trainer:
    """The rows, the loss and the working memory for training one network. For one thread at a time."""

    cdef const float[:, ::1] X, y
    cdef const float[::1] weights, eps, normal
    cdef float[::1] threshold_, factors
    cdef readonly object threshold  # of the Huber loss, for each output; the caller may write into it
    cdef int activation, loss
    cdef Py_ssize_t depth, batch, n_parameters, n_penalties, steps
    cdef uint64_t random
    cdef list buffers
    cdef Layer* layers
    cdef float* scratch

    def __cinit__(self, const int64_t[::1] sizes, str activation, str loss, const float[:, ::1] X, const float[:, ::1] y,
                  const float[::1] weights, const float[::1] eps, Py_ssize_t batch, bint rotated, rng):
        cdef Py_ssize_t at, largest = 0
        cdef Layer* layer
        self.n_parameters, self.depth = count_parameters(sizes), sizes.shape[0] - 1
        if X.shape[1] != sizes[0] or not y.shape[1] == eps.shape[0] == sizes[self.depth]:
            raise ValueError("X, y or eps does not fit the layers of this network.")
        if not X.shape[0] == y.shape[0] == weights.shape[0] or not 1 <= batch <= 1 << 30:
            raise ValueError("X, y and weights need the same rows, and a batch needs at least one.")
        self.activation, self.loss = ACTIVATIONS.index(activation), LOSSES.index(loss)
        self.X, self.y, self.weights, self.eps, self.batch = X, y, weights, eps, batch
        self.threshold_ = self.threshold = np.ones(y.shape[1], np.float32)
        self.normal = rng.standard_normal(NOISE_OFFSETS + max(sizes), np.float32)
        self.factors = np.ones(self.normal.shape[0], np.float32)
        self.buffers = []
        self.layers = <Layer*>calloc(self.depth, sizeof(Layer))
        if not self.layers:
            raise MemoryError
        for at in range(self.depth):
            layer = &self.layers[at]
            layer.n_in, layer.n_out = sizes[at] + 1, sizes[at + 1]
            layer.start = self.layers[at - 1].start + self.layers[at - 1].n_in * self.layers[at - 1].n_out if at else 0
            layer.inputs = self.zeros(batch * padded(layer.n_in))
            layer.slopes, layer.deltas = self.zeros(batch * layer.n_out), self.zeros(batch * layer.n_out)
            layer.gradient = self.zeros(layer.n_in * layer.n_out)
            layer.mean, layer.square = self.zeros(layer.n_in * layer.n_out), self.zeros(layer.n_in * layer.n_out)
            layer.left = self.new_axes(layer.n_in if rotated and layer.n_in <= MOST_ROTATED else 0)
            layer.right = self.new_axes(layer.n_out if rotated and 1 < layer.n_out <= MOST_ROTATED else 0)
            largest = max(largest, layer.n_in * layer.n_out, padded(max(layer.left.size, layer.right.size)) ** 2)
            self.n_penalties += layer.n_in
        self.scratch = self.zeros(largest)

    def __dealloc__(self):
        free(self.layers)

    cdef float* zeros(self, Py_ssize_t count) except NULL:
        """Starting at a cache line, and alive as long as this object."""
        cdef float[::1] buffer = np.zeros(count + LINE, np.float32)
        self.buffers.append(buffer)
        return &buffer[0] + (-(<size_t>&buffer[0] // sizeof(float))) % LINE

    cdef Axes new_axes(self, Py_ssize_t size):
        cdef Py_ssize_t i, cells = size * padded(size)
        cdef Axes axes = Axes(size, self.zeros(cells), self.zeros(cells), self.zeros(cells))
        for i in range(size):
            axes.rows[i * padded(size) + i] = axes.columns[i * padded(size) + i] = 1
        return axes

    cdef check(self, const float[::1] parameters, const int64_t[::1] rows):
        cdef Py_ssize_t at
        if parameters.shape[0] != self.n_parameters or rows.shape[0] == 0:
            raise ValueError(f"This network needs {self.n_parameters} parameters and at least one row.")
        for at in range(rows.shape[0]):
            if not 0 <= rows[at] < self.X.shape[0]:
                raise ValueError(f"There is no row {rows[at]}.")

    cdef inline Py_ssize_t noise_offset(self) noexcept nogil:
        self.random = self.random * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.random >> 40) % NOISE_OFFSETS

    cdef void forward(self, const float* parameters, const int64_t* rows, Py_ssize_t count) noexcept nogil:
        """Leaves the outputs in the last layer's deltas."""
        cdef Py_ssize_t at, i, stride
        cdef Layer* layer
        cdef float* inputs
        for at in range(self.depth):
            layer = &self.layers[at]
            stride = padded(layer.n_in)
            for i in range(count):
                inputs = layer.inputs + i * stride
                if at:
                    activate(self.activation, layer.n_in - 1, &self.factors[self.noise_offset()], inputs, self.layers[at - 1].slopes + i * (layer.n_in - 1))
                else:
                    memcpy(inputs, &self.X[rows[i], 0], (layer.n_in - 1) * sizeof(float))
                inputs[layer.n_in - 1] = 1
            if at + 1 < self.depth:
                product(count, layer.n_out, layer.n_in, layer.inputs, stride, 1, parameters + layer.start, layer.n_out, layer[1].inputs, padded(layer[1].n_in))
            else:
                product(count, layer.n_out, layer.n_in, layer.inputs, stride, 1, parameters + layer.start, layer.n_out, layer.deltas, layer.n_out)

    cdef double score(self, const int64_t* rows, Py_ssize_t count, float share) noexcept nogil:
        """The weighted sum of the losses times `share`. The outputs are replaced by its derivative."""
        cdef Py_ssize_t i, j, n = self.y.shape[1]
        cdef double total = 0
        cdef float weight
        cdef float* z
        for i in range(count):
            z, weight = self.layers[self.depth - 1].deltas + i * n, share * self.weights[rows[i]]
            if self.loss == LOGISTIC:
                total += weight * softmax_loss(n, &self.y[rows[i], 0], z)
            for j in range(n):
                if self.loss != LOGISTIC:
                    total += weight * output_loss(self.loss, self.y[rows[i], j], z + j, self.eps[j], self.threshold_[j])
                z[j] *= weight
        return total

    cdef void backward(self, const float* parameters, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t at, below
        cdef Layer* layer
        for at in reversed(range(self.depth)):
            layer = &self.layers[at]
            product(layer.n_in, layer.n_out, count, layer.inputs, 1, padded(layer.n_in), layer.deltas, layer.n_out, layer.gradient, layer.n_out)
            if at:
                below = layer.n_in - 1
                transpose(below, layer.n_out, parameters + layer.start, layer.n_out, self.scratch, below)
                product(count, below, layer.n_out, layer.deltas, layer.n_out, 1, self.scratch, below, self.layers[at - 1].deltas, below)
                multiply(count * below, self.layers[at - 1].slopes, self.layers[at - 1].deltas)

    cdef void set_unit_noise(self, float noise) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(self.factors.shape[0]):
            self.factors[at] = 1 + noise * self.normal[at]

    def outputs(self, const float[::1] parameters, const int64_t[::1] rows):
        """The weighted losses of these rows averaged, and the network's (rows, outputs)."""
        self.check(parameters, rows)
        result = np.empty((rows.shape[0], self.y.shape[1]), np.float32)
        cdef float[:, ::1] outputs = result
        cdef Py_ssize_t start = 0, count
        cdef double loss = 0
        cdef unsigned mode
        with nogil:
            mode = mlp_flush_subnormals()
            self.set_unit_noise(0)
            while start < rows.shape[0]:
                count = min(self.batch, rows.shape[0] - start)
                self.forward(&parameters[0], &rows[start], count)
                memcpy(&outputs[start, 0], self.layers[self.depth - 1].deltas, count * outputs.shape[1] * sizeof(float))
                loss += self.score(&rows[start], count, 1.0 / rows.shape[0])
                start += count
            mlp_restore_mode(mode)
        return loss, result

    def gradient(self, const float[::1] parameters, const int64_t[::1] rows):
        """The weighted losses of these rows averaged, and the gradient of that."""
        self.check(parameters, rows)
        result = np.zeros(self.n_parameters, np.float32)
        cdef float[::1] gradient = result
        cdef Py_ssize_t start = 0, count, at
        cdef Layer* layer
        cdef double loss = 0
        cdef unsigned mode
        with nogil:
            mode = mlp_flush_subnormals()
            self.set_unit_noise(0)
            while start < rows.shape[0]:
                count = min(self.batch, rows.shape[0] - start)
                self.forward(&parameters[0], &rows[start], count)
                loss += self.score(&rows[start], count, 1.0 / rows.shape[0])
                self.backward(&parameters[0], count)
                for at in range(self.depth):
                    layer = &self.layers[at]
                    blend(layer.n_in * layer.n_out, 1, layer.gradient, 1, &gradient[layer.start])
                start += count
            mlp_restore_mode(mode)
        return loss, result

    def descend(self, float[::1] parameters, const int64_t[::1] rows, const float[::1] rates,
                const float[::1] penalties, float unit_noise):
        """One step of Adam for each rate, on equal parts of `rows`. Returns the mean loss.

        There is a penalty for each row of each layer. Hidden units are multiplied by 1 + unit_noise * a normal number.
        If the trainer is `rotated`, Adam works along the principal axes of each layer's inputs and deltas (SOAP).
        """
        self.check(parameters, rows)
        if penalties.shape[0] != self.n_penalties:
            raise ValueError("The penalties do not fit the layers of this network.")
        if rates.shape[0] * self.batch < rows.shape[0] or rates.shape[0] > rows.shape[0]:
            raise ValueError("Each step needs at least one row, and at most a batch.")
        cdef Py_ssize_t step, start, count, at, i, first, size
        cdef Layer* layer
        cdef float* matrix
        cdef double loss = 0
        cdef mlp_adam adam = mlp_adam(KEEP_MEAN, KEEP_SQUARE, 0, FLOOR)
        cdef unsigned mode
        with nogil:
            mode = mlp_flush_subnormals()
            self.set_unit_noise(unit_noise)
            for step in range(rates.shape[0]):
                start = step * rows.shape[0] // rates.shape[0]
                count = (step + 1) * rows.shape[0] // rates.shape[0] - start
                self.forward(&parameters[0], &rows[start], count)
                loss += self.score(&rows[start], count, 1.0 / count)
                self.backward(&parameters[0], count)
                self.steps += 1
                adam.gain = sqrt(1 - pow(adam.keep_square, self.steps)) / (1 - pow(adam.keep_mean, self.steps))
                first = 0
                for at in range(self.depth):
                    layer = &self.layers[at]
                    matrix, size = &parameters[layer.start], layer.n_in * layer.n_out
                    if (self.steps - 1) % STEPS_BETWEEN_AXES == 0:
                        rotate(layer, layer.mean, True, self.scratch)
                        follow(&layer.left, layer.inputs, count, padded(layer.n_in), 4 if self.steps == 1 else 1, self.scratch)
                        follow(&layer.right, layer.deltas, count, layer.n_out, 4 if self.steps == 1 else 1, self.scratch)
                        rotate(layer, layer.mean, False, self.scratch)
                    for i in range(layer.n_in):
                        blend(layer.n_out, penalties[first + i], matrix + i * layer.n_out, 1, layer.gradient + i * layer.n_out)
                    rotate(layer, layer.gradient, False, self.scratch)
                    adam_step(size, adam, layer.gradient, layer.mean, layer.square)
                    rotate(layer, layer.gradient, True, self.scratch)
                    blend(size, -rates[step], layer.gradient, 1, matrix)
                    first += layer.n_in
            mlp_restore_mode(mode)
        return loss / rates.shape[0]
