//! NATS servers on loopback, which end with the test.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::Project;

pub struct Cluster {
    servers: Vec<Child>,
    /// Each server's ports for clients, for the cluster and for monitoring.
    ports: Vec<[u16; 3]>,
}

pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Cluster {
    pub fn start(project: &Project, size: usize, options: &str) -> Self {
        let listeners: Vec<_> = (0..size)
            .map(|_| [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()))
            .collect();
        let ports: Vec<_> = listeners
            .into_iter()
            .map(|three| three.map(|listener| listener.local_addr().unwrap().port()))
            .collect();
        let routes: Vec<_> = ports
            .iter()
            .map(|ports| format!("nats://127.0.0.1:{}", ports[1]))
            .collect();
        let start = |(number, [client, cluster, monitor]): (usize, &[u16; 3])| {
            let mut arguments = format!(
                "-a 127.0.0.1 -p {client} -m {monitor} -n n{number} -js -sd ../nats{number} {options}"
            );
            if size > 1 {
                arguments += &format!(
                    " --cluster_name test --cluster nats://127.0.0.1:{cluster} --routes {}",
                    routes.join(",")
                );
            }
            project
                .program("nats-server")
                .args(arguments.split_whitespace())
                .stderr(Stdio::null())
                .spawn()
                .expect("nats-server is installed")
        };
        let cluster = Self {
            servers: ports.iter().enumerate().map(start).collect(),
            ports,
        };
        (0..size).for_each(|server| {
            wait_for("a server", || {
                cluster
                    .ask(server, "healthz")
                    .filter(|health| health["status"] == "ok")
                    .map(drop)
            })
        });
        cluster
    }

    pub fn url(&self) -> String {
        self.ports
            .iter()
            .map(|ports| format!("nats://127.0.0.1:{}", ports[0]))
            .collect::<Vec<_>>()
            .join(",")
    }

    fn ask(&self, server: usize, page: &str) -> Option<Value> {
        let (mut link, mut answer) = (
            TcpStream::connect(("127.0.0.1", self.ports[server][2])).ok()?,
            String::new(),
        );
        write!(link, "GET /{page} HTTP/1.0\r\n\r\n")
            .and_then(|()| link.read_to_string(&mut answer))
            .ok()?;
        serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()
    }

    /// The stream's leader and how many messages it holds, as some living server sees it.
    pub fn stream(&self) -> Option<(usize, u64)> {
        (0..self.servers.len()).find_map(|server| {
            let stream =
                self.ask(server, "jsz?streams=true")?["account_details"][0]["stream_detail"][0]
                    .clone();
            let leader = stream["cluster"]["leader"]
                .as_str()?
                .strip_prefix('n')?
                .parse()
                .ok()?;
            Some((leader, stream["state"]["messages"].as_u64()?))
        })
    }

    pub fn kill(&mut self, server: usize) {
        self.servers[server].kill().unwrap();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.servers
            .iter_mut()
            .for_each(|server| drop(server.kill().and_then(|()| server.wait())));
    }
}
