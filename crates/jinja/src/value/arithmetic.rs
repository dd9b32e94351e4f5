//! Python's arithmetic operators.

use super::Value;
use crate::limits::{check_items, check_text, integer_overflow, repeat_text};
use crate::{Result, python};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Modulo => "%",
            Self::Power => "**",
        }
    }

    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        if let Some((left, right)) = left.as_int().zip(right.as_int()) {
            return self.on_integers(left, right);
        }
        if let Some((left, right)) = left.as_float().zip(right.as_float()) {
            return self.on_floats(left, right).map(Value::Float);
        }
        if self == Self::Modulo && left.as_str().is_some() {
            return python::percent_format(left, right);
        }
        match (self, left.defined()?, right.defined()?) {
            (Self::Add, ..) if is_sequence(left) => concatenate(left, right),
            (Self::Multiply, ..) if is_sequence(left) => repeat(left, right),
            (Self::Multiply, ..) if is_sequence(right) => repeat(right, left),
            _ => self.refuse(left, right),
        }
    }

    fn refuse(self, left: &Value, right: &Value) -> Result<Value> {
        let symbol = if self == Self::Power { "** or pow()" } else { self.symbol() };
        let (left, right) = (left.type_name(), right.type_name());
        fail!("unsupported operand type(s) for {symbol}: '{left}' and '{right}'")
    }

    fn on_integers(self, left: i128, right: i128) -> Result<Value> {
        let rounds_down = |remainder: i128| remainder != 0 && (remainder < 0) != (right < 0);
        let result = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide if right == 0 => fail!("division by zero"),
            Self::FloorDivide if right == 0 => fail!("integer division or modulo by zero"),
            Self::Modulo if right == 0 => fail!("integer modulo by zero"),
            Self::FloorDivide => left
                .checked_div(right)
                .map(|quotient| quotient - i128::from(rounds_down(left % right))),
            Self::Modulo => left
                .checked_rem(right)
                .map(|rest| if rounds_down(rest) { rest + right } else { rest }),
            Self::Power if right >= 0 => right.try_into().ok().and_then(|n| left.checked_pow(n)),
            Self::Divide | Self::Power => {
                return self.on_floats(left as f64, right as f64).map(Value::Float);
            }
        };
        result.map(Value::Int).ok_or_else(integer_overflow)
    }

    fn on_floats(self, left: f64, right: f64) -> Result<f64> {
        Ok(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide if right == 0.0 => fail!("float division by zero"),
            Self::FloorDivide if right == 0.0 => fail!("float floor division by zero"),
            Self::Modulo if right == 0.0 => fail!("float modulo"),
            Self::Divide => left / right,
            Self::FloorDivide => divide_down(left, right).0,
            Self::Modulo => divide_down(left, right).1,
            Self::Power => match left.powf(right) {
                power if !(left.is_finite() && right.is_finite()) || power.is_finite() => power,
                _ if left == 0.0 => fail!("0.0 cannot be raised to a negative power"),
                power if power.is_nan() => fail!("complex numbers are not supported"),
                _ => fail!("(34, 'Numerical result out of range')"),
            },
        })
    }
}

/// Python's `divmod`: the remainder has the sign of the divisor.
fn divide_down(left: f64, right: f64) -> (f64, f64) {
    let rest = left % right;
    let quotient = (left - rest) / right;
    let (quotient, rest) = match rest {
        0.0 => (quotient, 0.0_f64.copysign(right)),
        _ if (rest < 0.0) != (right < 0.0) => (quotient - 1.0, rest + right),
        _ => (quotient, rest),
    };
    (if quotient == 0.0 { quotient.copysign(left / right) } else { quotient.round() }, rest)
}

/// Python's `int(number)`.
pub fn float_to_int(number: f64) -> Result<i128> {
    match number {
        _ if number.is_nan() => fail!("cannot convert float NaN to integer"),
        _ if number.is_infinite() => fail!("cannot convert float infinity to integer"),
        _ if number.abs() >= i128::MAX as f64 => Err(integer_overflow()),
        _ => Ok(number as i128),
    }
}

fn is_sequence(value: &Value) -> bool {
    use Value::{Bytes, List, Markup, Str, Tuple};
    matches!(value, Str(_) | Markup(_) | Bytes(_) | List(_) | Tuple(_))
}

fn concatenate(left: &Value, right: &Value) -> Result<Value> {
    let items = |left: &[Value], right: &[Value]| {
        check_items(left.len() + right.len()).map(|()| [left, right].concat())
    };
    let text = |left: &str, right: &str| {
        check_text(left.len() + right.len()).map(|()| [left, right].concat().into())
    };
    let kind = if matches!(left, Value::Tuple(_)) { "tuple" } else { left.type_name() };
    let other = right.type_name();
    Ok(match (left, right) {
        (Value::Str(left), Value::Str(right)) => Value::Str(text(left, right)?),
        (Value::Str(_) | Value::Markup(_), Value::Str(_) | Value::Markup(_)) => {
            Value::Markup(text(&left.escaped()?, &right.escaped()?)?)
        }
        (Value::Bytes(left), Value::Bytes(right)) => {
            check_text(left.len() + right.len())?;
            Value::Bytes([&**left, &**right].concat().into())
        }
        (Value::List(left), Value::List(right)) => {
            Value::list(items(&left.items(), &right.items())?)
        }
        (Value::Tuple(left), Value::Tuple(right)) => Value::tuple(items(left, right)?),
        (Value::Markup(_), _) => return Operator::Add.refuse(left, right),
        (Value::Bytes(_), _) => fail!("can't concat {other} to bytes"),
        _ => fail!("can only concatenate {kind} (not \"{other}\") to {kind}"),
    })
}

fn repeat(sequence: &Value, times: &Value) -> Result<Value> {
    if times.as_int().is_none() && !sequence.is_markup() {
        fail!("can't multiply sequence by non-int of type '{}'", times.type_name());
    }
    let times = usize::try_from(times.to_index()?).unwrap_or(0);
    if let Some(text) = sequence.as_str() {
        return Ok(sequence.like(repeat_text(text, times)?));
    }
    let length = sequence.length()?.saturating_mul(times);
    if let Value::Bytes(bytes) = sequence {
        return check_text(length).map(|()| Value::Bytes(bytes.repeat(times).into()));
    }
    check_items(length)?;
    let items = sequence.to_vec()?.into_iter().cycle().take(length).collect();
    Ok(if matches!(sequence, Value::List(_)) { Value::list(items) } else { Value::tuple(items) })
}

impl Value {
    /// Unary minus, or unary plus.
    pub(crate) fn signed(&self, is_negated: bool) -> Result<Self> {
        match (self.defined()?, self.as_int()) {
            (Self::Float(number), _) => Ok(Self::Float(if is_negated { -number } else { *number })),
            (_, Some(number)) if is_negated => Operator::Subtract.on_integers(0, number),
            (_, Some(number)) => Ok(Self::Int(number)),
            _ => {
                let sign = if is_negated { '-' } else { '+' };
                fail!("bad operand type for unary {sign}: '{}'", self.type_name())
            }
        }
    }
}
