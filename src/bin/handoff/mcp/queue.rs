//! Runs a connection's calls one at a time, in their order, while the connection stays responsive.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::Mutex;
use tokio::task::{self, JoinError};

#[derive(Clone, Default)]
pub struct CallQueue {
    /// rmcp starts a task for each request as it arrives, our one thread runs them in that order,
    /// and tokio's mutex is granted in the order in which it was asked for.
    turn: Arc<Mutex<()>>,
}

impl CallQueue {
    /// Runs `call` after all earlier ones. It gets another thread, because it may wait for seconds
    /// for the ledger's lock, and pings must be answered meanwhile.
    pub async fn run<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let _turn = self.turn.lock().await;
        task::spawn_blocking(call).await
    }

    async fn wait_until_empty(&self) {
        // The task of the latest request may not have run yet, and must join the queue before us.
        task::yield_now().await;
        let _turn = self.turn.lock().await;
    }
}

/// A transport that reports the end of its input only when the queue is empty.
///
/// At the end of the input rmcp gives open calls five seconds, and a call may wait longer than that
/// for the lock. A client that sends a handoff and hangs up must not lose it.
pub struct DrainingTransport<T> {
    inner: T,
    queue: CallQueue,
    has_input_ended: bool,
}

impl<T> DrainingTransport<T> {
    pub fn new(inner: T, queue: CallQueue) -> Self {
        Self {
            inner,
            queue,
            has_input_ended: false,
        }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for DrainingTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        // rmcp drops this future whenever it has a reply to send, and then calls us again.
        if !self.has_input_ended {
            match self.inner.receive().await {
                Some(message) => return Some(message),
                None => self.has_input_ended = true,
            }
        }

        self.queue.wait_until_empty().await;
        None
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
